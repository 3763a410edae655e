// Enough of WGSL to colour it in the editor.
import { StreamLanguage } from "@codemirror/language";

const keywords =
  /^(alias|break|case|const|const_assert|continue|continuing|default|else|enable|false|fn|for|if|let|loop|override|requires|return|struct|switch|true|var|while)$/;
const types = /^(array|atomic|bool|f16|f32|i32|u32|ptr|sampler\w*|texture_\w+|vec[234][fhiu]?|mat[234]x[234][fh]?)$/;

export const wgsl = StreamLanguage.define({
  startState: () => ({ comments: 0 }),
  token(stream, state) {
    if (stream.match("/*")) state.comments++;
    else if (state.comments > 0 && stream.match("*/")) state.comments--;
    else if (state.comments > 0) stream.next();
    else if (!stream.match(/^\/\/.*/)) return tokenOfCode(stream);
    return "comment";
  },
});

function tokenOfCode(stream) {
  if (stream.match(/^@\w+/)) return "meta";
  if (stream.match(/^\.?\d[\w.]*/)) return "number";
  const [word] = stream.match(/^\w+/) ?? [stream.next()];
  if (keywords.test(word)) return "keyword";
  return types.test(word) ? "typeName" : null;
}
