// An OpenAPI service, an MCP server, a command and the docs, in one call.
const order = await shop.getOrder({ order_id: "A1" });
const [refund, label, policy] = await Promise.all([
  everything.get_sum({ a: order.cents, b: order.shipping_cents }),
  tools.text.shout({ text: order.item }),
  tools.search({ query: "refund within 30 days", limit: 1 }),
]);
return { label, refund, policy: policy.matches[0].routePath };
