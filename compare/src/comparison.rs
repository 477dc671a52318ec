use evidence::{Check, Report};
use serde::{Deserialize, Serialize};

use crate::{Contestant, Plan, Shape, contestants};

/// What a user asks to have compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// What to measure.
    pub plan: Plan,
    /// The queues' names, in any letter case. None means all.
    pub queues: Vec<String>,
    /// Whether a shape that no queue can run is an error. Otherwise it is left out.
    pub needs_every_shape: bool,
}

/// What a comparison does next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// In words.
    pub what: String,
    /// How many steps there are in all.
    pub total: usize,
}

impl Comparison {
    /// Measures a package's `own` queues beside the built-in ones, or says why it cannot. One that
    /// has a built-in queue's name gets `your-` before it.
    pub fn run(
        self,
        mut own: Vec<Contestant>,
        mut step: impl FnMut(Step),
    ) -> Result<Report, String> {
        let Self { mut plan, queues: chosen, needs_every_shape } = self;
        let built_in = contestants();
        for queue in &mut own {
            if built_in.iter().any(|other| other.name == queue.name) {
                queue.name = format!("your-{}", queue.name).leak();
            }
        }
        let own_names: Vec<&str> = own.iter().map(|queue| queue.name).collect();
        let mut queues: Vec<Contestant> = own.into_iter().chain(built_in).collect();

        let is_named = |name: &str, queue: &Contestant| name.eq_ignore_ascii_case(queue.name);
        if let Some(name) =
            chosen.iter().find(|name| !queues.iter().any(|queue| is_named(name, queue)))
        {
            let names: Vec<&str> = queues.iter().map(|queue| queue.name).collect();
            return Err(format!("no queue is called '{name}'; there are {}", names.join(", ")));
        }
        queues.retain(|queue| chosen.is_empty() || chosen.iter().any(|name| is_named(name, queue)));

        let is_runnable = |shape: &Shape| queues.iter().any(|queue| queue.has_calls_for(*shape));
        if let Some(shape) =
            plan.shapes.iter().find(|shape| needs_every_shape && !is_runnable(shape))
        {
            return Err(format!("none of the chosen queues can run {shape}"));
        }
        plan.shapes.retain(is_runnable);

        let total = plan.steps();
        let Report { checks, rows, machine, .. } =
            plan.run(&queues, |what| step(Step { what: what.to_owned(), total }));
        let own = queues.iter().filter(|queue| own_names.contains(&queue.name));
        let checks = checks.into_iter().chain(own.filter_map(|queue| left_out(queue, &plan)));
        Ok(Report { rows, machine, ..Report::new("compare", checks.collect()) })
    }
}

/// The check that says why the queue took no part, if it took none.
fn left_out(queue: &Contestant, plan: &Plan) -> Option<Check> {
    let obstacles: Option<Vec<String>> =
        plan.capacities.iter().map(|&capacity| queue.obstacle(capacity)).collect();
    let lacks_calls = !plan.shapes.iter().any(|&shape| queue.has_calls_for(shape));
    let reason = match obstacles.and_then(|obstacles| obstacles.into_iter().next()) {
        Some(obstacle) => obstacle,
        None if lacks_calls => "its adapter declares the calls of none of the workloads".to_owned(),
        None => return None,
    };
    let mut check = Check::new(format!("{} was not measured", queue.name));
    check.inconclusive(reason);
    Some(check.named(format!("compare/left-out/{}", queue.name)))
}
