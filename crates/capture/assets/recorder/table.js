// The tables of a recording, whose rows refer to each other by index.

/** A list that has each thing once. */
export class Table {
  /** @type {Map<any, number>} */
  indexes = new Map();
  /** @type {any[]} */
  rows = [];

  /** @type {(thing: any, describe: () => any) => number} */
  add(thing, describe) {
    if (!this.indexes.has(thing)) this.indexes.set(thing, this.rows.push(describe()) - 1);
    return Number(this.indexes.get(thing));
  }
}
