// Which sources are heard. Mute always silences; while any is soloed, only those sound.

/** Events: "change", and before it "choice" if the user made it. */
export class Mixer extends EventTarget {
  soloed = new Set();
  muted = new Set();

  isHeard(key) {
    return !this.muted.has(key) && (this.soloed.size === 0 || this.soloed.has(key));
  }

  /** `which` is "soloed" or "muted". */
  toggle(which, key) {
    if (!this[which].delete(key)) this[which].add(key);
    this.dispatchEvent(new Event("choice"));
    this.dispatchEvent(new Event("change"));
  }

  /** Forgets all sources but those with these keys. */
  keepOnly(keys) {
    this.soloed = new Set(keys.filter((key) => this.soloed.has(key)));
    this.muted = new Set(keys.filter((key) => this.muted.has(key)));
    this.dispatchEvent(new Event("change"));
  }

  hearAll() {
    this.dispatchEvent(new Event("choice"));
    this.keepOnly([]);
  }
}

export function describeHeard(heard, all) {
  if (heard.length === all.length) return "Hearing the whole mixture";
  return `Hearing ${heard.map((source) => source.name).join(" + ") || "nothing"}`;
}
