//! Reads a refusal for want of memory.

/// The size that follows "need", rounded up as a user would type it, in KiB.
pub fn needed_kib(stderr: &str) -> Option<u64> {
    let (_, rest) = stderr.split_once("error:")?.1.split_once("need")?;
    let words: Vec<&str> = rest.split_whitespace().collect();
    words.windows(2).find_map(|pair| {
        let mut units = ["KiB", "MiB", "GiB"].iter();
        let power = units.position(|unit| pair[1].starts_with(unit))?;
        let size: f64 = pair[0].parse().ok()?;
        Some((size * 1024f64.powi(power as i32)).ceil() as u64)
    })
}
