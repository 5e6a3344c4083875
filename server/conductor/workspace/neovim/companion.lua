-- Runs inside Neovim, 0.7 or later, and reports on the one file that it was started for.

local channel, path, places_source = ...
local places = loadstring(places_source)()
local api, fn, uv = vim.api, vim.fn, vim.uv or vim.loop

local MAX_TEXT_BYTES = 4 * 1024 * 1024
local MAX_ASIDE_LINES = 20
local WATCH_EVERY_MS = 500

local M = {}
_G.conductor = M

local handled = 0 -- how many of the viewer's steps are done
local told = { lines = {} } -- the text as it was last reported
local swap, recovered_from, recovering, disk, unwritten, rewritten

local function on(events, callback)
  api.nvim_create_autocmd(events, {
    callback = function(event)
      callback(event) -- whose result must not be returned: true would remove the autocommand
    end,
  })
end

local function is_ours(name)
  return name == path or uv.fs_realpath(name) == path
end

--- The file's buffer is looked up each time, since :bwipeout and :file change which it is.
local function our_buffer()
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_is_loaded(buffer) and is_ours(api.nvim_buf_get_name(buffer)) then
      return buffer
    end
  end
end

--- Of any file: closing the tab would lose its changes too.
local function unsaved_buffer()
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    if vim.bo[buffer].modified and vim.bo[buffer].buftype == "" then
      return buffer
    end
  end
end

local function mode()
  return api.nvim_get_mode().mode
end

-- What is reported

local function size_of(buffer)
  return api.nvim_buf_get_offset(buffer, api.nvim_buf_line_count(buffer))
end

--- One splice from the text last told to this one. Unlike a buffer's events, a comparison also
--- holds across reloading, recovery and undo.
local function edit(buffer)
  local options = vim.bo[buffer]
  local ends_line = options.endofline or (options.fixendofline and (options.modified or rewritten))
  local version = { buffer, api.nvim_buf_get_changedtick(buffer), ends_line }
  if vim.deep_equal(version, told.version) then
    return
  end
  local old, new = told.lines, api.nvim_buf_get_lines(buffer, 0, -1, false)
  local empty = #new == 1 and new[1] == "" and fn.wordcount().bytes == 0
  if ends_line and not empty then
    table.insert(new, "")
  end
  told = { version = version, lines = new }
  local head, tail, shorter = 0, 0, math.min(#old, #new)
  while head < shorter and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < shorter and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  if head < math.max(#old, #new) then
    return { head, #old - tail, vim.list_slice(new, head + 1, #new - tail) }
  end
end

--- How many other windows are beside this one, and the text of those that float, such as a hover.
local function other_windows()
  local beside, asides = 0, {}
  for _, window in ipairs(api.nvim_tabpage_list_wins(0)) do
    local config = api.nvim_win_get_config(window)
    local other = window ~= api.nvim_get_current_win()
    if other and config.relative == "" then
      beside = beside + 1
    elseif other and config.focusable and not config.hide then
      local lines = api.nvim_buf_get_lines(api.nvim_win_get_buf(window), 0, MAX_ASIDE_LINES, false)
      table.insert(asides, table.concat(lines, "\n"))
    end
  end
  return beside, asides
end

--- In a container there may be no init to reap one that has ended.
local function is_running(pid)
  local readable, stat = pcall(fn.readfile, ("/proc/%d/stat"):format(pid))
  local zombie = readable and table.concat(stat):match("%) Z ")
  return pid > 0 and not zombie and uv.kill(pid, 0) == 0
end

local function swap_state()
  if not swap then
    return vim.NIL
  end
  local left = uv.fs_stat(swap.file) ~= nil
  local running = swap.host ~= fn.hostname() or is_running(swap.pid)
  local state = not left and "gone" or running and "open" or "left"
  return vim.tbl_extend("force", swap, { state = state })
end

local function report()
  if vim.v.vim_did_enter == 0 or vim.v.dying > 0 then
    return
  end
  local buffer = our_buffer()
  local shown = buffer == api.nvim_get_current_buf() and size_of(buffer) <= MAX_TEXT_BYTES
  local view = {
    handled = handled,
    mode = mode(),
    recording = fn.reg_recording(),
    unsaved = unsaved_buffer() ~= nil,
    readOnly = vim.bo.readonly,
    swap = swap_state(),
    disk = disk or "",
    elsewhere = vim.NIL,
  }
  view.windows, view.asides = other_windows()
  if shown then
    view.cursor, view.top = places.character_at("."), fn.line("w0")
    view.selection, view.matches = places.selection(), places.matches()
  else
    view.elsewhere = fn.expand("%:~:.")
  end
  vim.rpcnotify(channel, "conductor.view", view, shown and edit(buffer) or vim.NIL)
end

-- What the viewer may ask for

function M.handled(count)
  handled = count
  report()
end

local function in_our_window()
  return our_buffer() == api.nvim_get_current_buf()
end

function M.go(place)
  if in_our_window() then
    if places.selection_shape() then
      vim.cmd("normal! \27")
    end
    places.move_to(place)
  end
end

function M.show(number)
  if vim.v.vim_did_enter == 0 then
    on("VimEnter", vim.schedule_wrap(function()
      M.show(number)
    end))
  elseif in_our_window() then
    M.go({ number, 1 })
    vim.cmd("normal! zz")
  end
end

--- From the first character to the last, or the other way round.
function M.select(ends)
  if in_our_window() then
    M.go({ ends[1], ends[2] })
    vim.cmd("normal! v")
    places.move_to({ ends[3], ends[4] })
  end
end

--- As with a wheel in a terminal, the cursor is drawn along.
function M.scroll(top)
  local lines = math.min(top, fn.line("$")) - fn.line("w0")
  if in_our_window() and mode() == "n" and lines ~= 0 then
    vim.cmd("normal! " .. math.abs(lines) .. (lines > 0 and "\5" or "\25"))
  end
end

function M.paste(text)
  api.nvim_paste(text, true, -1)
end

--- Runs a command on the file, and returns why that failed.
local function command(words)
  local buffer, problem = our_buffer(), ""
  if not buffer then
    return "Neovim no longer has this file open."
  end
  api.nvim_buf_call(buffer, function()
    local done, failure = pcall(api.nvim_command, words)
    problem = done and "" or tostring(failure):gsub("^.-(E%d+:)", "%1")
  end)
  return problem
end

--- Quietly, since Neovim's own account is a page of advice, unless it has several swap files to
--- ask about. Not with :recover, which would rename the buffer to what the swap file says.
local function recover()
  if vim.bo.modified or not in_our_window() then
    return "Recover needs this file in the window, with no changes of its own."
  end
  local others = vim.tbl_filter(function(last)
    local file = swap.file:sub(1, -2) .. last
    return file ~= fn.swapname("%") and uv.fs_stat(file) ~= nil
  end, vim.split("abcdefghijklmnop", ""))
  recovering, vim.v.errmsg = true, ""
  command("setlocal noreadonly | " .. (#others == 1 and "silent! edit" or "edit"))
  recovering, told.version = false, nil
  if vim.v.errmsg ~= "" then
    recovered_from = nil -- what is doubtful is not grounds for deleting it
    return vim.v.errmsg
  end
  api.nvim_echo({ { "Recovered. :w writes it." } }, true, {})
end

local CHOICES = {
  edit = function()
    swap = nil
    return command("setlocal noreadonly")
  end,
  delete = function()
    if swap and swap_state().state == "left" then
      os.remove(swap.file)
      swap = nil
      return command("setlocal noreadonly")
    end
  end,
  recover = function()
    if swap and swap_state().state == "left" then
      return recover()
    end
  end,
  reload = function()
    return command("edit!")
  end,
}

function M.choose(choice)
  local problem = CHOICES[choice]()
  if problem and problem ~= "" then
    api.nvim_echo({ { problem, "ErrorMsg" } }, true, {})
  end
end

--- Returns why something is still unsaved, or "".
function M.save()
  local problem = command("write")
  report()
  if problem == "" and unsaved_buffer() then
    local name = fn.bufname(unsaved_buffer())
    return ("Neovim has not written %s."):format(name ~= "" and name or "a new buffer")
  end
  return problem
end

-- Setting up

local function on_swap_file(event)
  if not is_ours(fn.fnamemodify(event.file, ":p")) then
    return
  elseif recovering then
    vim.v.swapchoice, recovered_from, swap = "r", vim.v.swapname, nil
  else
    local info = fn.swapinfo(vim.v.swapname)
    vim.v.swapchoice = "o"
    swap = {
      file = vim.v.swapname,
      pid = info.pid or 0,
      user = info.user or "",
      host = info.host or fn.hostname(),
    }
  end
end

local function stamp(name)
  local stat = uv.fs_stat(name) or {}
  return { stat.ino or 0, stat.size or 0, stat.mtime or 0 }
end

local function before_writing(event)
  unwritten = stamp(event.match)
end

--- This is also called when "Do you really want to write?" was answered with no.
local function after_writing(event)
  local name = event.match
  if vim.deep_equal(stamp(name), unwritten) then
    return
  elseif is_ours(name) then
    disk, rewritten = nil, true
    if recovered_from then -- all that it held is safe now
      os.remove(recovered_from)
      recovered_from = nil
    end
  end
  vim.rpcnotify(channel, "conductor.written", name)
end

--- Neovim would ask what to do, and take the next key that was typed for the answer.
local function on_changed_outside(event)
  local reason = vim.v.fcs_reason
  if not is_ours(api.nvim_buf_get_name(event.buf)) then
    vim.v.fcs_choice = "ask"
  elseif reason == "conflict" or reason == "deleted" then
    vim.v.fcs_choice, disk = "", reason
  else
    vim.v.fcs_choice = reason == "changed" and "reload" or ""
  end
end

local function watch()
  local seen, waiting
  local function look()
    local now, buffer = stamp(path), our_buffer()
    if buffer and mode() == "n" and not vim.deep_equal(now, seen) then
      seen = now
      pcall(vim.cmd, "checktime " .. buffer)
      report()
    elseif swap then
      report()
    end
  end
  uv.new_timer():start(WATCH_EVERY_MS, WATCH_EVERY_MS, function()
    if not waiting then -- looks must not pile up behind a question
      waiting = true
      vim.schedule(function()
        waiting = false
        look()
      end)
    end
  end)
end

--- Before 0.10, a Neovim whose pipes close takes its swap file with it. So it holds their other
--- ends itself, and leaves by a signal once a killed server has made it an orphan.
local function outlast_the_pipes()
  local parent = uv.os_getppid()
  uv.fs_open("/dev/fd/0", "w", 0)
  uv.fs_open("/dev/fd/1", "r", 0)
  uv.new_timer():start(WATCH_EVERY_MS, WATCH_EVERY_MS, function()
    if uv.os_getppid() ~= parent then
      uv.kill(uv.os_getpid(), "sigterm")
    end
  end)
end

--- One line of the file is one row of the window, as in the browser, so H, zz and Ctrl-D agree.
local function flatten()
  if in_our_window() then
    vim.cmd("setlocal nowrap nofoldenable")
  end
end

local function on_entered()
  vim.cmd("set inccommand= laststatus=1 nomore shortmess-=t shortmess-=T")
  flatten()
  on("BufWinEnter", flatten)
  on({ "BufEnter", "BufModifiedSet", "CursorMoved", "ModeChanged" }, vim.schedule_wrap(report))
  -- The one hook that also runs during a search, and while :s asks about each match.
  api.nvim_set_decoration_provider(api.nvim_create_namespace("conductor"), { on_end = report })
  watch()
  report()
end

--- After Neovim's own defaults, and before the user's configuration.
function M.start()
  vim.g.conductor = true
  if fn.has("nvim-0.10") == 0 then
    outlast_the_pipes()
  end
  for _, group in ipairs({ "nvim_swapfile", "nvim.swapfile" }) do -- they would edit anyway
    pcall(api.nvim_del_augroup_by_name, group)
  end
  on("SwapExists", on_swap_file)
  on("FileChangedShell", on_changed_outside)
  on({ "BufWritePre", "FileWritePre", "FileAppendPre" }, before_writing)
  on({ "BufWritePost", "FileWritePost", "FileAppendPost" }, after_writing)
  on("BufReadPost", function(event)
    if is_ours(api.nvim_buf_get_name(event.buf)) then
      disk, rewritten, told.version = nil, false, nil
    end
  end)
  on("VimEnter", vim.schedule_wrap(on_entered))
  on("VimLeave", function()
    if vim.v.dying == 0 then
      vim.rpcnotify(channel, "conductor.quit")
    end
  end)
end
