// Upright, or on its side.
export const phone = matchMedia("(max-width: 760px), (pointer: coarse) and (max-height: 500px)");
