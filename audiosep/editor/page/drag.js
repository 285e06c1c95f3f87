// Following a pointer from where it went down.

const SLACK = 4; // pixels that a click may wander

/** Calls `move` as it goes and then `drop`, or else `click`. If the browser takes the gesture over, `cancel`. */
export function drag(down, { move, drop, click, cancel }) {
  if (down.button !== 0) return;
  const element = down.currentTarget;
  const listening = new AbortController();
  let hasMoved = false;
  const on = (type, react) => element.addEventListener(type, react, { signal: listening.signal });

  element.setPointerCapture(down.pointerId);
  on("pointermove", (event) => {
    hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLACK;
    if (hasMoved) move(event);
  });
  on("pointerup", (event) => {
    listening.abort();
    (hasMoved ? drop : click)?.(event);
  });
  on("pointercancel", () => {
    listening.abort();
    cancel?.();
  });
}
