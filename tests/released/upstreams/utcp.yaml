# A UTCP configuration with each kind of manual, credential and option that the release takes.
variables:
  api_URL: ${MOCK}
  api_KEY: opensesame
  old_URL: ${MOCK}
  old_USERNAME_0: ada
  old_PASSWORD_0: lovelace
  my__web_URL: ${MOCK}
  events_URL: ${MOCK}
  lines_URL: ${MOCK}
  math_PYTHON: ${PYTHON}
  math_URL: ${MOCK}
load_variables_from:
  - {variable_loader_type: dotenv, env_file_path: settings.env}
post_processing:
  - {tool_post_processor_type: filter_dict, exclude_keys: [cost], only_include_manuals: [shell]}
  - {tool_post_processor_type: limit_strings, limit: 4, only_include_tools: [shell.item]}

manual_call_templates:
  - name: api
    call_template_type: http
    http_method: GET
    url: ${URL}/openapi.yaml
    headers: {X-Colour: $COLOUR}
    auth: {auth_type: basic, username: reader, password: manuals}
    auth_tools: {auth_type: api_key, api_key: "${KEY}", var_name: X-Key, location: header}
    fanlight: {public: [getOrder], timeout: 20, startTimeout: 60, maxBytes: 2000}

  - name: old
    call_template_type: file
    file_path: swagger.json
    base_url: ${URL}/echo
    allowed_communication_protocols: [http]

  - name: my-web
    call_template_type: text
    allowed_communication_protocols: [http, sse, streamable_http]
    content: |
      tools:
        - name: post
          inputs: {type: object, properties: {note: {type: object}, X-Team: {type: string}}}
          tool_call_template:
            call_template_type: http
            http_method: POST
            url: ${URL}/echo/{id}
            content_type: application/json
            body_field: note
            header_fields: [X-Team]
            auth:
              auth_type: oauth2
              token_url: ${URL}/token
              client_id: shop
              client_secret: whisper
              scope: orders

  - {name: events, call_template_type: sse, url: "${URL}/manual/sse"}
  - {name: lines, call_template_type: streamable_http, url: "${URL}/manual/streamable_http"}

  - name: shell
    call_template_type: cli
    commands: [{command: cat commands.json}]
    fanlight: {startTimeout: 60}

  - name: slow
    call_template_type: file
    file_path: commands.json
    allowed_communication_protocols: [cli]
    fanlight: {allow: [nap], timeout: 0.05}

  - name: math
    call_template_type: mcp
    register_resources_as_tools: true
    fanlight: {deny: [wipe], startTimeout: 60}
    config:
      mcpServers:
        local: {transport: stdio, command: "${PYTHON}", args: [mcp_server.py]}
        remote: {transport: http, url: "${URL}/mcp"}
