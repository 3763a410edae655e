import { noise } from "../measure.js";

/** Seeded choices of sizes, which are spread evenly over their logarithms. */
export class Shapes {
  #numbers;
  #next = 0;

  /** `most` is about the most elements that a tensor gets. */
  constructor(seed, most) {
    this.#numbers = noise(1 << 14, seed, 0.5);
    this.most = most;
  }

  #fraction() {
    return Math.min(this.#numbers[this.#next++] + 0.5, 0.999);
  }

  pick(...choices) {
    return choices[Math.floor(this.#fraction() * choices.length)];
  }

  /** A size from least to most. Half of the larger ones are round, as people's are. */
  size(least, most) {
    const size = Math.round(least * (Math.max(most, least) / least) ** this.#fraction());
    return size > 16 && this.pick(true, false) ? Math.ceil(size / 16) * 16 : size;
  }

  /** A number of elements that is large enough to time. */
  total() {
    return this.size(this.most / 4, this.most);
  }

  /** How many parts of some size make up a total. */
  countOf(size) {
    return Math.ceil(this.total() / size);
  }

  /** Three axes, of which the middle one is worked along. Mostly it is the last that has elements. */
  along(longest = this.most / 4) {
    const length = this.size(2, Math.min(longest, this.most / 4));
    const rest = this.countOf(length);
    const inner = this.pick(1, 1, this.size(1, rest));
    return [Math.ceil(rest / inner), length, inner];
  }
}
