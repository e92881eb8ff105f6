//! Makes one survey of fresh reports and saved ones.

use super::crossing::Definitions;
use super::saved::{Contents, Saved};
use super::stock::Stock;
use super::survey::{FileReport, Survey};

/// `imported` only tells which functions are coroutines.
pub fn survey(fresh: &[(&FileReport, Option<&Stock>)], imported: &[FileReport], saved: Vec<Saved>) -> Survey {
    let (mut survey, mut saved_files) = (Survey::default(), Vec::new());
    for Saved { contents, caveats, .. } in saved {
        survey.caveats.extend(caveats);
        match contents {
            Contents::Survey(other) => survey.absorb(other),
            Contents::File(file) => saved_files.push(file),
        }
    }
    let files = Vec::from_iter(fresh.iter().copied().chain(saved_files.iter().map(|file| (file, None))));
    let definitions = Definitions::of(files.iter().map(|&(file, _)| file).chain(imported));
    for (file, stock) in files {
        survey.add(file, &definitions, stock);
    }
    survey.rank();
    survey
}
