;; All that QuickJS imports apart from WASI. None of it reaches Python.
(module
  (type $host_call (func (param i32 i32 i32 i32 i32) (result i32)))
  ;; The bridge needs QuickJS's exports, so it is made later and puts its function here.
  (table (export "hooks") 1 1 funcref)
  (func (export "host_call") (type $host_call)
    (call_indirect (type $host_call)
      (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (i32.const 0)))
  (func (export "host_interrupt") (result i32) (i32.const 0))
  ;; No module can be imported.
  (func (export "host_module_normalize") (param i32 i32 i32 i32 i32) (result i32) (i32.const 0))
  (func (export "host_module_load") (param i32 i32 i32) (result i32) (i32.const 0)))
