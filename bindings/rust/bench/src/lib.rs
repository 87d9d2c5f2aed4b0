//! What the benchmark shares with the Wasmtime that captures its input.

pub mod capture;
pub mod cost;
