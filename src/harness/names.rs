/// The name of a subject, from its adapter's type as it was written: `old::HeapRb<4>` gives
/// `old-heap-rb-4`.
pub fn subject_name(adapter_type: &str) -> String {
    let mut name = String::new();
    let mut previous = ' ';
    for character in adapter_type.chars() {
        if character.is_alphanumeric() {
            let starts_word =
                !previous.is_alphanumeric() || character.is_uppercase() && !previous.is_uppercase();
            if starts_word && !name.is_empty() {
                name.push('-');
            }
            name.extend(character.to_lowercase());
        }
        previous = character;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_becomes_its_words() {
        assert_eq!(subject_name("old::HeapRb<4>"), "old-heap-rb-4");
        assert_eq!(subject_name("SPSC < u8, 256 >"), "spsc-u8-256");
    }
}
