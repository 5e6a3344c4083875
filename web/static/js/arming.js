// How long choices take no press after they appear or move, since it was meant for others.
export const ARMING_MS = 400;
