// What the recorder knows of texture formats.

/** The texels that are stored together, and their size in a buffer. @param {string} format */
export function blockOf(format) {
  const [, width, height] = /^astc-(\d+)x(\d+)/.exec(format) ?? [];
  if (width) return { width: Number(width), height: Number(height), bytes: 16 };
  if (/^(bc|etc2|eac)/.test(format)) return { width: 4, height: 4, bytes: /^(bc[14]|etc2-rgb8|eac-r11)/.test(format) ? 8 : 16 };
  const [, channels, bits] = /^(r|rg|rgba|bgra)(8|16|32)/.exec(format) ?? [];
  const bytes = channels ? (channels.length * Number(bits)) / 8 : ({ stencil8: 1, depth16unorm: 2 }[format] ?? 4);
  return { width: 1, height: 1, bytes };
}

/**
 * A software adapter offers the compression of phones, which a page then prefers and most desktop
 * GPUs lack. This is the format in which such a texture is stored, or else its own.
 * @param {GPUTextureFormat} format
 * @returns {GPUTextureFormat}
 */
export function decodedFormat(format) {
  if (format.startsWith("eac")) return "rgba16float";
  if (!/^(etc2|astc)/.test(format)) return format;
  return format.endsWith("srgb") ? "rgba8unorm-srgb" : "rgba8unorm";
}
