// Transformers, whose input is the tokens' embeddings.
import { Graph } from "./graph.js";

function attend(graph, queries, keys, values, headWidth) {
  const scores = graph.node("MatMul", [queries, graph.transpose(keys, [0, 1, 3, 2])]);
  const shares = graph.node("Softmax", [graph.mul(scores, graph.number(headWidth ** -0.5))], { axis: -1 });
  return graph.node("MatMul", [shares, values]);
}

/** A BERT-style encoder. Its output is the mean over the tokens. */
export function encoder({ batch, tokens, width, heads, layers }) {
  const graph = new Graph([batch, tokens, width], [batch, 1, width]);
  const headWidth = width / heads;
  const normalise = (x) =>
    graph.node("LayerNormalization", [x, graph.weights([width]), graph.bias(width)], { axis: -1 });
  const swapHeadsAndTokens = (x) => graph.transpose(x, [0, 2, 1, 3]);
  const toHeads = (x) =>
    swapHeadsAndTokens(graph.reshape(graph.linear(x, width, width), [batch, tokens, heads, headWidth]));
  let x = "x";
  for (let layer = 0; layer < layers; layer++) {
    const attended = attend(graph, toHeads(x), toHeads(x), toHeads(x), headWidth);
    const joined = graph.reshape(swapHeadsAndTokens(attended), [batch, tokens, width]);
    x = normalise(graph.add(x, graph.linear(joined, width, width)));
    const hidden = graph.node("Gelu", [graph.linear(x, width, 4 * width)]);
    x = normalise(graph.add(x, graph.linear(hidden, 4 * width, width)));
  }
  graph.mean(x, 1);
  return graph;
}

/** One token of a Llama-style decoder, without rotary positions. Keys and values have only `sharedHeads` heads. */
export function decoder({ width, hidden, heads, sharedHeads, layers, words, cached }) {
  const graph = new Graph([1, width], [1, words]);
  const headWidth = width / heads;
  const normalise = (x) => {
    const meanSquare = graph.mean(graph.node("Pow", [x, graph.number(2)]), -1);
    const root = graph.node("Sqrt", [graph.add(meanSquare, graph.number(1e-5))]);
    return graph.mul(graph.node("Div", [x, root]), graph.weights([width]));
  };
  const afterCache = (x) => {
    const cache = graph.weights([1, sharedHeads, cached, headWidth]);
    const latest = graph.reshape(graph.project(x, width, sharedHeads * headWidth), [1, sharedHeads, 1, headWidth]);
    return graph.node("Concat", [cache, latest], { axis: 2 });
  };
  const attention = (x) => {
    const queries = graph.reshape(graph.project(x, width, width), [1, sharedHeads, heads / sharedHeads, headWidth]);
    const attended = attend(graph, queries, afterCache(x), afterCache(x), headWidth);
    return graph.project(graph.reshape(attended, [1, width]), width, width);
  };
  const feedForward = (x) => {
    const gate = graph.project(x, width, hidden);
    const swish = graph.mul(gate, graph.node("Sigmoid", [gate]));
    return graph.project(graph.mul(swish, graph.project(x, width, hidden)), hidden, width);
  };
  let x = "x";
  for (let layer = 0; layer < layers; layer++) {
    x = graph.add(x, attention(normalise(x)));
    x = graph.add(x, feedForward(normalise(x)));
  }
  graph.project(normalise(x), width, words);
  return graph;
}
