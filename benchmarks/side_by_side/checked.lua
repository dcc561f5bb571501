-- For wrk: POST a body, and count every reply that lacks the right answer.
local threads = {}
function setup(thread) table.insert(threads, thread) end

function init(args)
  wrk.method, wrk.body, expected, wrong = "POST", args[1], args[2], 0
  local prepared = wrk.format()
  request = function() return prepared end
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
