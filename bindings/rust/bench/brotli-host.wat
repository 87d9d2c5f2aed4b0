;; What brotli-wasm imports from JavaScript. Its options are always undefined, so it needs no more.
(module
  (func (export "__wbindgen_is_undefined") (param i32) (result i32) i32.const 1)
  (func (export "__wbindgen_object_drop_ref") (param i32))
  (func (export "__wbindgen_is_object") (param i32) (result i32) unreachable)
  (func (export "__wbindgen_string_new") (param i32 i32) (result i32) unreachable)
  (func (export "__wbindgen_error_new") (param i32 i32) (result i32) unreachable)
  (func (export "__wbindgen_json_serialize") (param i32 i32) unreachable)
  (func (export "__wbindgen_throw") (param i32 i32) unreachable)
  (func (export "__wbg_new_693216e109162396") (result i32) unreachable)
  (func (export "__wbg_stack_0ddaca5d1abfb52f") (param i32 i32) unreachable)
  (func (export "__wbg_error_09919627ac0992f5") (param i32 i32) unreachable))
