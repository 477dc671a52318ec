/// A count with its digits in groups of three.
///
/// ```
/// assert_eq!(evidence::grouped(1_234_567), "1,234,567");
/// assert_eq!(evidence::grouped(999), "999");
/// ```
pub fn grouped(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1_000), count % 1_000),
    }
}
