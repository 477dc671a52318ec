//! Every relative link in the README and the docs leads to a file, and to a heading if it names one.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::page::Page;

/// A page's relative links, and the anchors that GitHub gives its headings.
fn links_and_anchors(page: &Path) -> (Vec<String>, Vec<String>) {
    let text = std::fs::read_to_string(page).unwrap();
    let (mut links, mut anchors, mut words) = (Vec::new(), Vec::new(), String::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                links.extend((!dest_url.contains(':')).then(|| dest_url.to_string()));
            }
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(part) | Event::Code(part) => words += &part,
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    (links, anchors)
}

#[test]
fn every_relative_link_resolves() {
    let (mut followed, mut broken) = (0, Vec::new());
    for Page { path: page, .. } in Page::all() {
        for link in links_and_anchors(&page).0 {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || links_and_anchors(&target).1.iter().any(|known| known == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.display()));
            }
            followed += 1;
        }
    }
    assert!(followed > 50 && broken.is_empty(), "of {followed} links: {broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let index = Page::read("docs/README.md").path;
    let listed = links_and_anchors(&index).0;
    for page in Page::all().iter().filter(|page| page.path != index) {
        let Some(name) = page.name.strip_prefix("docs/") else { continue };
        assert!(listed.iter().any(|link| link == name), "{name} is not in the index");
    }
}
