//! Unity builds, in which each entry of the database is a file that includes several sources.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use corolith_report::Location;
use regex_lite::Regex;

use super::directory::Directory;
use super::inputs::{CXX_EXTENSIONS, Unit, has_extension};
use super::sources::read_text;
use super::survey::Survey;

/// The canonical paths of the sources that the file of `unit` includes.
pub fn members(unit: &Unit) -> Vec<PathBuf> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*#\s*include\s*["<]([^">]+)"#).expect("it is valid"));
    let text = read_text(&unit.file).unwrap_or_default();
    let lines = text.lines().filter(|line| line.contains("include"));
    let included = lines.filter_map(|line| Some(PathBuf::from(&INCLUDE.captures(line)?[1])));
    let resolve = |path: PathBuf| {
        let homes = [unit.file.with_file_name(""), unit.directory.clone()];
        homes.iter().find_map(|home| fs::canonicalize(home.join(&path)).ok())
    };
    included.filter(|path| has_extension(path, CXX_EXTENSIONS)).filter_map(resolve).collect()
}

/// Drops what is in the `unwanted` files, but for the coroutines that the rest calls: its chains go through them.
pub fn leave_out(survey: &mut Survey, unwanted: &HashSet<String>) {
    let is_wanted =
        |location: &Option<Location>| location.as_ref().is_none_or(|at| !unwanted.contains(&at.file));
    let directory = Directory::of(&survey.frames);
    let mut keeps_frame: Vec<_> =
        survey.frames.iter().map(|frame| is_wanted(&frame.coroutine.location)).collect();
    let mut keeps_call = vec![false; survey.calls.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (site, keeps) in survey.calls.iter().zip(&mut keeps_call).filter(|(_, keeps)| !**keeps) {
            let caller = directory.find(&site.call.caller, site.call.location.as_ref(), &site.input);
            if caller.map_or_else(|| is_wanted(&site.call.location), |caller| keeps_frame[caller]) {
                (*keeps, has_changed) = (true, true);
                directory.callee(site).into_iter().for_each(|callee| keeps_frame[callee] = true);
            }
        }
    }
    survey.keep(&keeps_frame, &keeps_call);
    survey.findings.retain(|finding| is_wanted(&finding.diagnostic.location));
    survey.skipped.retain(|skipped| is_wanted(&skipped.coroutine.location));
    survey.blind_spots.retain(|spot| is_wanted(&spot.location));
}
