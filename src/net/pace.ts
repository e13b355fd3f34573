const LEAST_BYTES_PER_SECOND = 512;
/** A small file may come more slowly still, if it is whole within this many periods. */
const MOST_PERIODS = 10;

/** Ends a transfer that gains too little within one period, over however many connections it runs. */
export class Pace {
  /** The size at the start of this period. */
  private mark = 0;
  private timer: NodeJS.Timeout | undefined;
  readonly periodMs: number;

  constructor(
    silenceMs: number,
    private readonly onTooSlow: () => void,
  ) {
    // Long enough to notice a stall, connect again and go on.
    this.periodMs = 3 * silenceMs + 2000;
    this.renew(0);
  }

  /** True when `size` ends a period in time. */
  isKept(size: number, total = Infinity): boolean {
    const least = Math.min((LEAST_BYTES_PER_SECOND * this.periodMs) / 1000, total / MOST_PERIODS);
    if (size - this.mark < least) return false;
    this.mark = size;
    this.renew(0);
    return true;
  }

  /** Starts a new period after a pause. */
  renew(pauseMs: number): void {
    this.stop();
    this.timer = setTimeout(this.onTooSlow, pauseMs + this.periodMs);
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
