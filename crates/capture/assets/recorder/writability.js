// Tells from WGSL which bindings need a snapshot after a pass.

/** Whether a shader may write what is bound at a place. In doubt, it may. @param {string} code */
export function writabilityOf(code) {
  const text = code.replace(/\/\/.*|\/\*[^]*?\*\//g, " ");
  const readOnly = /var\s*<\s*(uniform|storage\s*(,\s*read\s*)?)>|:\s*(texture_(?!storage)|sampler\s*$)/;
  const bound = text.split(/[;{}]/).filter((declaration) => /@\s*binding/.test(declaration) && !readOnly.test(declaration));
  const places = bound.map((declaration) => [/group\s*\(\s*(\d+)\s*\)/, /binding\s*\(\s*(\d+)\s*\)/].map((word) => word.exec(declaration)?.[1]));
  return (/** @type {number} */ group, /** @type {number} */ binding) =>
    places.some(([ownGroup, ownBinding]) => Number(ownGroup ?? group) === group && Number(ownBinding ?? binding) === binding);
}
