// Colours a line of IR. Its text only ever goes into text nodes.

const TOKEN = new RegExp(
  Object.entries({
    comment: /\/\/.*|^\s*;.*/,
    operation: /"[a-z_]+\.[\w.]+"(?=\()|\b[a-z_]+\.[a-z_][\w.]*|\b(?:module|return|define|declare|call|br|ret|load|store|phi)\b/,
    string: /"(?:[^"\\]|\\.)*"/,
    value: /[%^][\w.$#-]+/,
    symbol: /[@#][\w.$-]+/,
    type: /\b(?:tensor|memref|vector)<[^<>]*>?|!?\b(?:[su]?i\d+|b?f\d+|index|ptr)\b/,
    number: /-?\b\d[\w.]*/,
  }).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`).join("|"),
  "g",
);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function highlighted(line) {
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(line.slice(end, match.index), element("span", kind, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, line.slice(end)];
}
