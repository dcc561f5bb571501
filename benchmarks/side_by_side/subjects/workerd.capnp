using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(
    name = "main",
    worker = (
      compatibilityDate = "2026-06-01",
      modules = [
        (name = "main.mjs", esModule = embed "workerd_subject.mjs"),
        (name = "tools.mjs", esModule = embed "tools.mjs"),
      ],
      bindings = [(name = "LOADER", workerLoader = ())],
    ),
  )],
  sockets = [(name = "http", http = (), service = "main")],
);
