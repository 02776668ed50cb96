//! Which tests run, and in what order.

use crate::Error;
use crate::config::Test;
use crate::options::{Options, Order};
use crate::times::Times;

/// Returns indices into `tests`, which are sorted by name.
pub(crate) fn select(tests: &[Test], times: &Times, options: &Options) -> Result<Vec<usize>, Error> {
    let mut chosen = Vec::new();
    for (index, test) in tests.iter().enumerate() {
        let last = times.last(test).unwrap_or(0.0);
        if options.filter.as_ref().map_or(Ok(true), |filter| filter.is_found_in(&test.name))?
            && !options.filter_out.as_ref().map_or(Ok(false), |filter| filter.is_found_in(&test.name))?
            && (last < 0.0 || !options.filter_failed)
        {
            chosen.push((index, last));
        }
    }
    if chosen.is_empty() && !options.allow_empty_runs {
        let count = tests.len();
        return Err(format!("the filters leave none of the {count} tests; --allow-empty-runs permits that").into());
    }
    match options.order {
        Order::Lexical => {}
        Order::Random => fastrand::shuffle(&mut chosen),
        Order::Smart => chosen.sort_by(|(_, a), (_, b)| (*b < 0.0).cmp(&(*a < 0.0)).then(b.abs().total_cmp(&a.abs()))),
    }
    let shard = chosen.into_iter().skip(options.shard.unwrap_or(1) - 1).step_by(options.shards.unwrap_or(1));
    Ok(shard.take(options.max_tests.unwrap_or(usize::MAX)).map(|(index, _)| index).collect())
}
