//! Chooses which runs are fused, within the bounds on code and on the native stack.

use crate::{Choices, Form, Reason, Run, Runs};

pub fn fuse(runs: &Runs) -> Choices {
    let mut choices = vec![Err(Reason::Unknown); runs.runs.len()];
    let mut spent = Form::default();
    let mut order: Vec<_> = runs.runs.iter().enumerate().collect();
    order.sort_by_key(|(_, run)| !run.is_hot);
    for (index, run) in order {
        for (choice, form) in run.forms.iter().enumerate() {
            choices[index] = spend(runs, run, *form, &mut spent).map(|()| choice);
            if choices[index].is_ok() {
                break;
            }
        }
    }
    choices
}

fn spend(runs: &Runs, run: &Run, form: Form, spent: &mut Form) -> Result<(), Reason> {
    // Copies run one at a time, so they share their stack. Frames may all be alive at once.
    let total = Form {
        growth: spent.growth + form.growth,
        largest: spent.largest.max(form.largest),
        stack: spent.stack.max(form.stack),
        displaced: (spent.displaced + form.displaced).min(runs.embedded),
    };
    let room = if run.is_hot { runs.hot_room } else { runs.cold_room };
    match () {
        _ if total.largest > runs.size_limit => Err(Reason::SizeLimit),
        _ if total.stack + total.displaced > runs.stack_room => Err(Reason::StackLimit),
        _ if form.growth > 0 && total.growth > room => Err(Reason::GrowthLimit),
        _ => {
            *spent = total;
            Ok(())
        }
    }
}
