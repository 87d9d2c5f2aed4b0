//! Chooses the functions to measure.

use std::error::Error;
use std::fs;
use std::path::Path;

use phial_bench::capture::{Captured, Record, records};

/// The size classes, each with the fewest instructions that its functions have.
pub const SIZES: [(&str, usize); 3] = [("small", 0), ("medium", 200), ("huge", 5000)];

pub fn size_class(num_insts: usize) -> usize {
    SIZES.partition_point(|&(_, least)| least <= num_insts) - 1
}

/// Reads a capture, and keeps about `budget` instructions of it: whole functions, in which each
/// size class has the share that it has in the file. The choice and its order depend only on the
/// functions, not on the order in which they were captured.
pub fn load(path: &Path, budget: Option<usize>) -> Result<Vec<Captured>, Box<dyn Error>> {
    let file = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut all: Vec<Record> = records(&file).collect();
    all.sort_by_cached_key(|record| (size_class(record.num_insts()), hash(record.0)));

    let count = |records: &[Record]| records.iter().map(|it| it.num_insts()).sum::<usize>();
    let share = budget.map_or(1.0, |budget| budget as f64 / count(&all) as f64);
    let mut chosen = Vec::new();
    for class in all.chunk_by(|a, b| size_class(a.num_insts()) == size_class(b.num_insts())) {
        let mut left = (share * count(class) as f64).ceil() as usize;
        for (index, record) in class.iter().enumerate() {
            // The first is kept whatever its size, so that no class goes missing.
            if index == 0 || record.num_insts() <= left {
                left = left.saturating_sub(record.num_insts());
                chosen.push(record.decode());
            }
        }
    }
    Ok(chosen)
}

/// Stable across Rust's versions, unlike the standard hasher.
fn hash(bytes: &[u8]) -> u64 {
    bytes.as_chunks().0.iter().fold(0, |hash: u64, &word| {
        (hash.rotate_left(23) ^ u64::from(u32::from_le_bytes(word)))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}
