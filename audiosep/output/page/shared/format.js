// Numbers as people read them.

/** m:ss or h:mm:ss. It rounds first, so that 59.97 s is 1:00.0. */
export function clock(seconds, decimals = 1) {
  const scale = 10 ** decimals;
  const ticks = Math.round(Math.max(seconds, 0) * scale);
  const minutes = Math.floor(ticks / (60 * scale));
  const rest = ((ticks % (60 * scale)) / scale).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

export const hertz = (hz) => (hz < 1000 ? `${+hz.toFixed(1)}` : `${+(hz / 1000).toFixed(2)}k`);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function describeRecording({ start, end, isExcerpt, channels, sampleRate }) {
  const length = isExcerpt ? `Excerpt from ${clock(start)} to ${clock(end)}` : clock(end);
  const layout = { 1: "mono", 2: "stereo" }[channels] ?? `${channels} channels`;
  return `${length} · ${layout} · ${sampleRate / 1000} kHz`;
}
