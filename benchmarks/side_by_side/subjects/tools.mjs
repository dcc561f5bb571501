// The tools of tools.py, for the subjects that run on V8.
const page = (name, words) => ({
  id: `docs://${name}`,
  title: name,
  routePath: `/lore/${name}`,
  text: "word ".repeat(words),
});
const pages = (count, stem, words) => Array.from({ length: count }, (_, n) => page(stem + n, words));

export const tools = {
  add: ({ a, b }) => a + b,
  search: ({ query }) => ({ matches: pages(10, query, 85) }),
  read: ({ id }) => page(id.replace("docs://", ""), 1000),
  backlinks: ({ slug }) => ({ backlinks: pages(31, slug, 15) }),
};
