use evidence::Report;

/// The report as one JSON document.
pub fn json(report: &Report) -> String {
    let json = serde_json::to_string_pretty(report).expect("a report's keys are all strings");
    let mut escaped = String::with_capacity(json.len() + 1);
    // JSON lets DEL and the C1 controls stand bare in a string, where a terminal would obey them.
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped + "\n"
}
