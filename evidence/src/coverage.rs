use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Check, Shard, grouped};

const COMPLETE: &str = "complete";
const SHARE: &str = "share";

/// What a check says of itself if it has covered all of one shard's share of an exhaustive search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share(pub Shard);

impl Share {
    /// The id of one shard's share of the check `whole`.
    pub fn id(whole: &str, shard: Shard) -> String {
        format!("{whole}/share-{}-of-{}", shard.index, shard.count)
    }

    /// The id of the check that this is a share of, and how many shares that has.
    pub fn whole(id: &str) -> Option<(&str, usize)> {
        let (whole, shard) = id.rsplit_once("/share-")?;
        Some((whole, shard.replace("-of-", "/").parse::<Shard>().ok()?.count))
    }
}

/// The words for a search that covered all of this many executions.
pub fn proved(executions: u64) -> String {
    match executions {
        1 => "proved: the only execution in this model".to_owned(),
        _ => format!("proved: all {} executions in this model", grouped(executions)),
    }
}

impl Check {
    /// Says whether a search of schedules covered every execution, with no bound.
    pub fn set_complete(&mut self, is_complete: bool) -> &mut Self {
        self.details.insert(COMPLETE.to_owned(), is_complete.into());
        self
    }

    /// Whether it covered every execution, if it is a search of schedules.
    pub fn is_complete(&self) -> Option<bool> {
        self.details.get(COMPLETE).and_then(Value::as_bool)
    }

    /// Says that it covered all of one share of a search.
    pub fn set_share(&mut self, share: Share) -> &mut Self {
        self.details.insert(SHARE.to_owned(), serde_json::json!(share));
        self
    }

    /// Takes out what [`set_share`](Self::set_share) said.
    pub fn take_share(&mut self) -> Option<Share> {
        serde_json::from_value(self.details.shift_remove(SHARE)?).ok()
    }
}
