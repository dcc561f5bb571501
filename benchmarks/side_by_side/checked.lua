-- For wrk: POST the lines of a file in turn, and count every reply that lacks the right answer.
-- A line is any key, a tab, and a body.
local threads = {}
function setup(thread) table.insert(threads, thread) end

function init(args)
  expected, wrong = args[2], 0
  local prepared, sent = {}, 0
  for line in io.lines(args[1]) do
    local key, body = line:match("^(.-)\t(.*)")
    if key ~= "" then wrk.headers["Authorization"] = "Bearer " .. key end
    table.insert(prepared, wrk.format("POST", nil, nil, body))
  end
  request = function()
    sent = sent + 1
    return prepared[sent % #prepared + 1]
  end
end

function response(status, headers, body)
  if status ~= 200 or not body:find(expected) then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local faults = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "faults": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, faults))
end
