//! Inlines ramps into a copy of a function, to see what would come of their frames.

use super::ramps::SIZE_LIMIT;
use super::{tidy, uncover_handles};
use crate::analysis::frames::Site;
use crate::context::Context;
use crate::{Map, Set};
use corolith_llvm::{Call, Function, Host};

/// On a ramp's own site while it is inlined, and on a site in a trial: the position of the call that it stands for.
const INLINED: &str = "corolith-trial";
const POSITION: &str = "corolith-position";

fn set_position(site: Site, tag: &str, position: usize) {
    site.0.attributes().set_text(tag, &position.to_string());
}

fn positions(function: Function, tag: &str) -> Vec<(usize, Site)> {
    let tagged = |site: Site| Some((site.0.attributes().text(tag)?.parse().ok()?, site));
    Site::all_in(function).into_iter().filter_map(tagged).collect()
}

/// Inlines `calls`, and calls `tag` with the position of each and the site of its own frame.
pub fn inline_tagging(calls: &[Call], mut tag: impl FnMut(usize, Site)) {
    let Some(function) = calls.first().map(|call| call.function()) else { return };
    // The sites are told apart by a tag that the ramp's own marker has while it is being inlined.
    let mut ramp_sites = Set::default();
    for (position, call) in calls.iter().enumerate() {
        let ramp = call.called_function().expect("a direct call");
        let mut namesakes = Site::all_in(ramp).into_iter().filter(|site| site.name() == ramp.name());
        let own = namesakes.next().filter(|_| namesakes.next().is_none());
        own.iter().for_each(|&site| set_position(site, INLINED, position));
        ramp_sites.extend(own);
        call.inline();
    }
    ramp_sites.iter().for_each(|site| site.0.attributes().remove(INLINED));
    for (position, site) in positions(function, INLINED) {
        site.0.attributes().remove(INLINED);
        tag(position, site);
    }
}

/// Whether a copy of `function` does the same. It would jump to the original's labels.
pub fn can_be_tried(function: Function) -> bool {
    function.blocks().all(|block| block.address().is_none())
}

/// A copy of a function in which some of its calls are inlined, to see what would come of that.
pub struct Trial {
    host: Host,
    pub copy: Function,
    /// The site that each call has become, unless it has been optimised away or duplicated.
    pub sites: Vec<Option<Site>>,
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.host.erase(self.copy);
    }
}

impl Trial {
    pub fn new(cx: Context, function: Function, calls: &[Call]) -> Trial {
        let copy = function.duplicate();
        let twins: Map<Call, Call> = function.calls().into_iter().zip(copy.calls()).collect();
        let calls: Vec<_> = calls.iter().map(|call| twins[call]).collect();
        inline_tagging(&calls, |position, site| set_position(site, POSITION, position));
        tidy(cx, copy);
        uncover_handles(cx, copy, SIZE_LIMIT);
        let mut found = vec![Vec::new(); calls.len()];
        positions(copy, POSITION).into_iter().for_each(|(position, site)| found[position].push(site));
        Trial {
            host: *cx,
            copy,
            sites: found
                .into_iter()
                .map(|sites| sites.first().copied().filter(|_| sites.len() == 1))
                .collect(),
        }
    }
}
