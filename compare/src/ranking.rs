//! Medians, spreads and ties.

use evidence::{Bar, BarChart};

/// Medians closer than this share are a tie however steady they are: code placement moves that much.
const SMALLEST_DIFFERENCE: f64 = 0.05;
/// How often equal queues may be told apart by chance.
const SIGNIFICANCE: f64 = 0.05;
/// With fewer repeats, the spreads of equal queues too often fail to overlap.
const REPEATS_FOR_SPREADS: usize = 11;

/// Which way a figure is better.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Better {
    Higher,
    Lower,
}

/// Where a queue stands against the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Fastest,
    /// The best, or one that cannot be told from it, when there are several.
    Tie,
    Slower,
}

/// One queue's repeats, summed up.
pub(crate) struct Rank<'a> {
    pub(crate) name: &'a str,
    pub(crate) median: f64,
    /// The first and third quartiles.
    pub(crate) spread: (f64, f64),
    pub(crate) standing: Standing,
}

/// Best first. The repeats at one index are those of one round.
pub(crate) fn rank<'a>(entrants: &[(&'a str, Vec<f64>)], better: Better) -> Vec<Rank<'a>> {
    let goodness = |value: f64| if better == Better::Higher { value } else { -value };
    let mut sorted: Vec<_> =
        entrants.iter().map(|entrant| (quantile(&entrant.1, 0.5), entrant)).collect();
    sorted.sort_by(|(one, _), (other, _)| goodness(*other).total_cmp(&goodness(*one)));
    let Some(&(best, (_, best_repeats))) = sorted.first() else { return Vec::new() };
    let rank = |&(median, (name, repeats)): &(f64, &(&'a str, Vec<f64>))| {
        let rounds = best_repeats.iter().zip(repeats);
        let defeats = rounds.filter(|(best, own)| goodness(**best) > goodness(**own)).count();
        let loses_rounds = 2.0 * chance_of_at_least(defeats, repeats.len()) <= SIGNIFICANCE;
        let (spread, best_spread) = (spread(repeats), spread(best_repeats));
        let is_apart = repeats.len() >= REPEATS_FOR_SPREADS
            && (spread.1 < best_spread.0 || best_spread.1 < spread.0);
        let is_slower =
            (median - best).abs() > SMALLEST_DIFFERENCE * best && (loses_rounds || is_apart);
        let standing = if is_slower { Standing::Slower } else { Standing::Tie };
        Rank { name, median, spread, standing }
    };
    let mut ranks: Vec<Rank> = sorted.iter().map(rank).collect();
    // A queue whose repeats are too wild to tell by themselves is no tie if it trails a slower one.
    let tied = ranks.iter().take_while(|rank| rank.standing == Standing::Tie).count();
    ranks[tied..].iter_mut().for_each(|rank| rank.standing = Standing::Slower);
    if tied == 1 {
        ranks[0].standing = Standing::Fastest;
    }
    ranks
}

impl Rank<'_> {
    /// Its standing against the `best`, in words.
    pub(crate) fn remark(&self, best: &Self) -> String {
        let (own, best) = (self.median, best.median);
        match self.standing {
            Standing::Slower if own.min(best) > 0.0 => {
                format!("{:.1}x slower", own.max(best) / own.min(best))
            }
            standing => standing.word().to_owned(),
        }
    }
}

impl Standing {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Fastest => "fastest",
            Self::Tie => "tie",
            Self::Slower => "slower",
        }
    }
}

/// The ranks as bars, in units of `scale`.
pub(crate) fn chart(title: String, unit: &str, scale: f64, ranks: &[Rank]) -> BarChart {
    let bar = |rank: &Rank| Bar {
        label: rank.name.to_owned(),
        value: rank.median / scale,
        low: rank.spread.0 / scale,
        high: rank.spread.1 / scale,
        remark: (ranks.len() > 1).then(|| rank.remark(&ranks[0])),
    };
    BarChart { title, unit: unit.to_owned(), bars: ranks.iter().map(bar).collect() }
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| quantile(&values, 0.5))
}

fn spread(values: &[f64]) -> (f64, f64) {
    (quantile(values, 0.25), quantile(values, 0.75))
}

/// Interpolates between the two nearest values.
fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// The chance that a fair coin gives at least `heads` in `tosses`: the sign test.
fn chance_of_at_least(heads: usize, tosses: usize) -> f64 {
    let mut exactly = 0.5f64.powi(tosses as i32);
    let mut total = 0.0;
    for tails in 0..=tosses - heads {
        total += exactly;
        exactly *= (tosses - tails) as f64 / (tails + 1) as f64;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;
    use Standing::{Fastest, Slower, Tie};

    fn standings(one: &[f64], other: &[f64], better: Better) -> Vec<(&'static str, Standing)> {
        let ranks = rank(&[("one", one.to_vec()), ("other", other.to_vec())], better);
        ranks.iter().map(|rank| (rank.name, rank.standing)).collect()
    }

    #[test]
    fn a_queue_that_loses_every_round_is_slower_though_the_machine_drifts() {
        let one = [10.0, 10.0, 10.0, 90.0, 90.0, 90.0, 90.0];
        let other = one.map(|figure| figure * 1.2);
        assert_eq!(standings(&one, &other, Better::Higher), [("other", Fastest), ("one", Slower)]);
        assert_eq!(standings(&one, &other, Better::Lower), [("one", Fastest), ("other", Slower)]);
    }

    #[test]
    fn a_few_wild_rounds_do_not_make_a_tie() {
        let other = [[1.0; 9].as_slice(), &[50.0; 2]].concat();
        let expected = [("one", Fastest), ("other", Slower)];
        assert_eq!(standings(&[10.0; 11], &other, Better::Higher), expected);
    }

    #[test]
    fn noise_a_tiny_gap_and_too_few_repeats_are_ties() {
        let tie = [("one", Tie), ("other", Tie)];
        let noisy = [5.0, 15.0, 5.0, 15.0, 5.0, 15.0, 5.0];
        assert_eq!(standings(&[10.0; 7], &noisy, Better::Higher), tie);
        assert_eq!(standings(&[10.0; 7], &[9.9; 7], Better::Higher), tie);
        assert_eq!(standings(&[10.0; 5], &[1.0; 5], Better::Higher), tie);
    }

    #[test]
    fn no_queue_ties_with_the_best_from_behind_a_slower_one() {
        let wild = vec![17.0, 30.0, 17.0, 30.0, 17.0, 30.0, 17.0];
        let entrants = [("wild", wild), ("steady", vec![20.0; 7]), ("best", vec![24.0; 7])];
        let ranks = rank(&entrants, Better::Higher);
        let standings: Vec<_> = ranks.iter().map(|rank| (rank.name, rank.standing)).collect();
        assert_eq!(standings, [("best", Fastest), ("steady", Slower), ("wild", Slower)]);
    }

    #[test]
    fn the_sign_test_matches_the_binomial_table() {
        assert!((chance_of_at_least(12, 15) - 576.0 / 32768.0).abs() < 1e-12);
    }
}
