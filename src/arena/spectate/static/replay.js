// What a tournament's report and a course site call to show one stored match.

import { replayMatch } from "arena/player.js";

// With `faultIn`, it opens at the end of that round, where the fault is.
export function replay({ match, rounds, analyses }, { faultIn } = {}) {
  const place = faultIn ? { round: faultIn, step: Infinity } : { round: 1 };
  return replayMatch(match, rounds, { analyses, ...place });
}
