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

/// A count with its noun.
///
/// ```
/// assert_eq!(evidence::plural(1, "check"), "1 check");
/// assert_eq!(evidence::plural(2_000, "check"), "2,000 checks");
/// ```
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
