// One conversation, held on both bindings by whichever generation of the npm client is given.
const call = (capability, input) => ({ capability, input });
const errorOf = (promise) => promise.then(() => "no error", (error) => error.message);

async function converse(client, { send, stream, kind, state, values }) {
  const result = (task) => values(task.artifacts[0].parts);
  const kinds = async (events) => (await Array.fromAsync(events)).map(kind);

  const answered = await send("How do I trust a private certificate?");
  const added = await send(call("add", { a: 2, b: 3 }));
  const failed = await send(call("get_order", { order_id: "A7" }));
  const asked = await send(call("refund", { order_id: crypto.randomUUID(), cents: 5 }));
  const slow = await send(call("wait", {}), { blocking: false });
  return {
    cited: result(answered)[1].sources[0].routePath,
    added: result(await client.getTask({ id: added.id })),
    failed: [state(failed), values(failed.status.message.parts)[1]._tag],
    streamed: await kinds(stream(call("add", { a: 2, b: 3 }))),
    approval: [state(asked), state(await send("yes", { taskId: asked.id }))],
    cancel: [state(slow), state(await client.cancelTask({ id: slow.id }))],
    missing: await errorOf(client.getTask({ id: "nothing" })),
    missingInStream: await errorOf(kinds(stream("yes", "nothing"))),
  };
}

export async function report({ ClientFactory, ClientFactoryOptions }, dialect) {
  const seen = {};
  for (const transport of ["JSONRPC", "HTTP+JSON"]) {
    const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, {
      preferredTransports: [transport],
    });
    const client = await new ClientFactory(options).createFromUrl(process.argv[2]);
    seen[transport] = await converse(client, dialect(client));
  }
  console.log(JSON.stringify(seen));
}
