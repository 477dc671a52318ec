use super::StoreError;

/// Names whoever works on an operation: 1 to 128 characters of any script, not all blank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner(String);

impl Owner {
    /// Checks a token. It is kept exactly as it is given.
    pub fn new(token: impl Into<String>) -> Result<Self, StoreError> {
        let token = token.into();
        if token.trim().is_empty() || token.chars().count() > 128 {
            return Err(StoreError::Invalid(
                "an owner token has 1 to 128 characters, not all blank",
            ));
        }
        Ok(Self(token))
    }

    /// The token.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
