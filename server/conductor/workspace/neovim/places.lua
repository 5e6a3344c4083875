-- Runs inside Neovim: the cursor, the selection and the matches of a search, as the browser counts.
-- There lines and columns count from 1, and columns in UTF-16 units.

local api, fn = vim.api, vim.fn

local MAX_RANGES = 2000
local MAX_SEARCHED_LINE_BYTES = 2000
local BLOCK, SELECT_BLOCK = "\22", "\19"
local SHAPES = { v = "v", s = "v", V = "V", S = "V", [BLOCK] = BLOCK, [SELECT_BLOCK] = BLOCK }

local function line_at(number)
  return api.nvim_buf_get_lines(0, number - 1, number, false)[1] or ""
end

local function column_after(text, bytes)
  local before = text:sub(1, bytes)
  local _, characters = before:gsub("[^\128-\191]", "")
  local _, astral = before:gsub("[\240-\247]", "")
  return characters + astral + 1
end

local function bytes_before(text, column)
  for start, lead in text:gmatch("()([^\128-\191])") do
    if column <= 1 then
      return start - 1
    end
    column = column - (lead:byte() >= 240 and 2 or 1)
  end
  return #text
end

--- The character under a mark, with its accents: line, first column, and the column after it.
local function character_at(mark)
  local number, bytes = fn.line(mark), fn.col(mark) - 1
  local text = fn.getline(number)
  local width = #fn.matchstr(text, ".", bytes)
  return { number, column_after(text, bytes), column_after(text, bytes + width) }
end

local function range(number, text, first_byte, end_byte)
  return { number, column_after(text, first_byte), number, column_after(text, end_byte) }
end

local function block_selection(first, last)
  local function edges(mark)
    local number, bytes = fn.line(mark), fn.col(mark) - 1
    return fn.strdisplaywidth(fn.getline(number):sub(1, bytes)) + 1, fn.virtcol(mark)
  end
  local left, right = edges("v")
  local other_left, other_right = edges(".")
  local pattern = ("\\%%>%dv.*"):format(math.min(left, other_left) - 1)
  if fn.winsaveview().curswant < 2 ^ 31 - 1 then -- else `$` has taken it to each line's end
    pattern = pattern .. ("\\%%<%dv"):format(math.max(right, other_right) + 2)
  end
  local ranges, near = {}, fn.line(".")
  for number = math.max(first, near - MAX_RANGES), math.min(last, near + MAX_RANGES) do
    local text = fn.getline(number)
    local found = fn.matchstrpos(text, pattern)
    if found[2] >= 0 then
      table.insert(ranges, range(number, text, found[2], found[3]))
    end
  end
  return ranges
end

local function selection_shape()
  return SHAPES[api.nvim_get_mode().mode:sub(1, 1)]
end

local function selection()
  local shape = selection_shape()
  if not shape then
    return {}
  end
  local first, last = character_at("v"), character_at(".")
  if first[1] > last[1] or (first[1] == last[1] and first[2] > last[2]) then
    first, last = last, first
  end
  if shape == BLOCK then
    return block_selection(first[1], last[1])
  elseif shape == "V" then
    return { { first[1], 1, last[1], column_after(line_at(last[1]), -1) } }
  end
  return { { first[1], first[2], last[1], last[vim.o.selection == "exclusive" and 2 or 3] } }
end

local function search_pattern()
  local pattern = vim.v.hlsearch == 1 and fn.getreg("/") or ""
  if vim.o.incsearch and fn.getcmdtype():match("[/?]") then
    pattern = fn.getcmdline()
  end
  local exact = vim.o.smartcase and pattern:gsub("\\.", ""):match("%u")
  return pattern ~= "" and (exact and "\\C" or "") .. pattern
end

--- In the window, and within single lines.
local function matches()
  local ranges, pattern = {}, search_pattern()
  local valid, regex = pcall(vim.regex, pattern) -- one that is half typed may not be
  if not (valid and regex) then
    return ranges
  end
  for number = fn.line("w0"), fn.line("w$") do
    local text, from = fn.getline(number), 0
    while from < #text and #text <= MAX_SEARCHED_LINE_BYTES and #ranges < MAX_RANGES do
      local found = fn.matchstrpos(text, pattern, from, 1)
      if found[2] < 0 then
        break
      end
      table.insert(ranges, range(number, text, found[2], found[3]))
      from = math.max(found[3], from + 1)
    end
  end
  return ranges
end

local function move_to(place)
  local number = math.max(1, math.min(place[1], fn.line("$")))
  api.nvim_win_set_cursor(0, { number, bytes_before(line_at(number), place[2]) })
end

return {
  character_at = character_at,
  matches = matches,
  move_to = move_to,
  selection = selection,
  selection_shape = selection_shape,
}
