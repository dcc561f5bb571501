;; Makes each turn of a program one call from Python, where a call costs more than most turns.
;;
;; The mailbox is a memory of its own, so what a program has sent survives a trap.
;; It starts with three 32-bit numbers: where the outgoing messages end, the size of the incoming
;; one, and the handle of `receive`. The incoming message follows. Once that is delivered, the
;; outgoing ones take its place, each as a 32-bit length and that much UTF-8.
(module
  (import "env" "hooks" (table 1 1 funcref))
  (import "quickjs" "memory" (memory $heap 1))
  (import "quickjs" "qjs_alloc" (func $alloc (param i32) (result i32)))
  (import "quickjs" "qjs_free" (func $free (param i32 i32)))
  (import "quickjs" "qjs_last_ptr" (func $last_ptr (result i32)))
  (import "quickjs" "qjs_last_len" (func $last_len (result i32)))
  (import "quickjs" "qjs_result_free" (func $free_last))
  (import "quickjs" "get_string" (func $get_string (param i32) (result i32)))
  (import "quickjs" "free_value" (func $free_value (param i32)))
  (import "quickjs" "new_undefined" (func $undefined (result i32)))
  (import "quickjs" "new_from_json" (func $from_json (param i32 i32 i32) (result i32)))
  (import "quickjs" "call_function" (func $call (param i32 i32 i32 i32 i32) (result i32)))
  (import "quickjs" "execute_pending_jobs" (func $run_jobs (result i32)))
  (memory $mailbox (export "mailbox") 1)
  (export "heap" (memory $heap))
  (elem (i32.const 0) $send)

  ;; The program's one native function. `send(text)` posts a message; `send()` halts.
  (func $send (param i32 i32 i32) (param $argc i32) (param $argv i32) (result i32)
    (local $at i32) (local $size i32) (local $end i32) (local $lacking i32)
    (if (i32.eqz (local.get $argc)) (then unreachable))
    (if (call $get_string (i32.load $heap (local.get $argv))) (then unreachable))
    (local.set $at (i32.load $mailbox (i32.const 0)))
    (local.set $size (call $last_len))
    (local.set $end (i32.add (i32.add (local.get $at) (i32.const 4)) (local.get $size)))
    (local.set $lacking
      (i32.sub
        (i32.add (i32.shr_u (local.get $end) (i32.const 16)) (i32.const 1))
        (memory.size $mailbox)))
    (if (i32.gt_s (local.get $lacking) (i32.const 0))
      (then (drop (memory.grow $mailbox (local.get $lacking)))))
    (i32.store $mailbox (local.get $at) (local.get $size))
    (memory.copy $mailbox $heap
      (i32.add (local.get $at) (i32.const 4)) (call $last_ptr) (local.get $size))
    (i32.store $mailbox (i32.const 0) (local.get $end))
    (call $free_last)
    (call $undefined))

  ;; Pass the JSON in the mailbox to `receive`, and run jobs until none is left.
  ;; The incoming size becomes zero, unless memory ran out on the way in.
  (func (export "turn")
    (local $size i32) (local $receive i32) (local $slots i32) (local $text i32) (local $this i32)
    (local.set $size (i32.load $mailbox (i32.const 4)))
    (local.set $receive (i32.load $mailbox (i32.const 8)))
    (local.set $slots (call $alloc (i32.const 8)))
    (local.set $text (call $alloc (local.get $size)))
    (if (i32.or (i32.eqz (local.get $slots)) (i32.eqz (local.get $text)))
      (then return))
    (memory.copy $heap $mailbox (local.get $text) (i32.const 12) (local.get $size))
    (if (call $from_json (local.get $text) (local.get $size) (local.get $slots))
      (then return))
    (call $free (local.get $text) (local.get $size))
    (local.set $this (call $undefined))
    (if (call $call (local.get $receive) (local.get $this) (local.get $slots) (i32.const 1)
          (i32.add (local.get $slots) (i32.const 4)))
      (then return))
    (call $free_value (local.get $this))
    (call $free_value (i32.load $heap (local.get $slots)))
    (call $free_value (i32.load $heap offset=4 (local.get $slots)))
    (call $free (local.get $slots) (i32.const 8))
    ;; It returns after 100,000 jobs, or after one that throws.
    (loop $more (br_if $more (call $run_jobs)))
    (i32.store $mailbox (i32.const 4) (i32.const 0))))
