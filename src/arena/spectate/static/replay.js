// What a course site calls to show one match of its ladder.

import { replayMatch } from "arena/player.js";

export const replay = ({ match, rounds }) => replayMatch(match, rounds, { round: 1 }).element;
