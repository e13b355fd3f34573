/** Covers the shims' text and the arguments that they give the launcher. */
export const SHIM_FORMAT = 1;

/** Every shim says this near its top. A file without it is never overwritten. */
export const SHIM_MARK = 'tfx shim';
