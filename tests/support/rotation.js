// Drives the Roundhouse's Rotation with random steps. Returns the first rule broken, or how often
// each rule had something to check.

async (seeds) => {
  const { Rotation } = await import("/static/js/yard/rotation.js");
  const checked = {};

  for (let seed = 1; seed <= seeds; seed++) {
    let state = seed * 7919;
    const below = (limit) => {
      state = (state * 48271) % 2147483647;
      return state % limit;
    };
    const now = { intervalMs: 5000 * (1 + below(4)), rotates: true, followsQuestions: true };
    const rotation = new Rotation(() => now);
    const sessions = [];
    let serial = 0;
    let stayedMs = 0; // of the time that counts
    const any = () => sessions[below(sessions.length || 1)] ?? {};
    const relist = (change) => () => {
      change();
      rotation.list(sessions);
    };
    const steps = {
      come: relist(() => sessions.length < 5 && sessions.push({ id: `s${serial++}` })),
      go: relist(() => below(2) && sessions.splice(below(6), 1)),
      ask: relist(() => Object.assign(any(), { question: `q${serial++}` })),
      answer: relist(() => Object.assign(any(), { question: "" })),
      visit: () => rotation.visit(any().id),
      pass: (ms) => rotation.pass(ms),
      forward: () => rotation.forward(),
      back: () => rotation.back(),
      pick: () => rotation.pick(any().id),
      release: () => rotation.release(),
    };
    const names = [...Object.keys(steps), ...Array(12).fill("pass")];

    for (let turn = 0; turn < 400; turn++) {
      if (!below(8)) {
        for (const name of ["paused", "typing", "pointing"]) now[name] = !below(5);
        for (const name of ["rotates", "followsQuestions"]) now[name] = below(6) > 0;
        rotation.pass(0);
        stayedMs = rotation.progress ? stayedMs : 0;
      }
      const [name, ms] = [names[below(names.length)], 1000 * below(9)];
      const { current, next, holding } = rotation;
      const asked = new Map(sessions.map(({ id, question }) => [id, question]));
      steps[name](ms);

      const find = (session) => sessions.find(({ id }) => id === session);
      const byHand = ["forward", "back", "pick"].includes(name);
      const moved = rotation.current !== current;
      const free = !(now.paused || now.typing);
      const timed = name === "pass" && free && !now.pointing;
      const newlyAsking = sessions.find(
        ({ id, question }) => question && question !== asked.get(id),
      );
      if (timed) stayedMs += ms;
      const holdMs = Math.max(2 * now.intervalMs, 20000);
      const held = holding && find(current)?.question;
      const rules = {
        "it shows a session at work": [!now.typing && sessions.length, find(rotation.current)],
        "it never leaves someone who types": [now.typing && !byHand, !moved],
        "a pause keeps it in place": [now.paused && !byHand && find(current), !moved],
        "time stands still under the pointer": [name === "pass" && now.pointing, !moved],
        "it goes where it said": [
          moved && ["pass", "forward"].includes(name),
          rotation.current === next,
        ],
        "it turns when the time is up": [
          timed && now.rotates && next && !holding && stayedMs >= now.intervalMs,
          moved,
        ],
        "it turns no sooner": [
          name === "pass" && moved,
          stayedMs >= (holding ? holdMs : now.intervalMs),
        ],
        "a hold ends": [timed && holding && stayedMs >= holdMs, moved || !rotation.holding],
        "no event ends a hold": [held && ["visit", "ask", "come"].includes(name), !moved],
        "it holds only on a question": [rotation.holding, find(rotation.current)?.question],
        "it follows a question": [
          newlyAsking && now.followsQuestions && free && !holding,
          rotation.current === newlyAsking?.id && rotation.holding,
        ],
        "unless it is told not to": [!now.followsQuestions, !rotation.holding],
      };
      for (const [rule, [applies, holds]] of Object.entries(rules)) {
        if (applies && !holds) return `Seed ${seed}, step ${turn} (${name}): ${rule}`;
        checked[rule] = (checked[rule] ?? 0) + Boolean(applies);
      }
      if (!rotation.progress) stayedMs = 0;
    }
  }
  return checked;
};
