//! The commands that the page gives a contributor.

use std::io::{Read, Write};
use std::net::TcpStream;

use shader_bench_collector::{PublicUrl, Settings};
use tempfile::TempDir;

use crate::browser::dom;
use crate::support::*;

fn commands(page: &str) -> &str {
    between(between(page, "<pre", "</pre>"), "<code>", "</code>")
}

fn page_with_headers(collector: &Collector, headers: &str) -> String {
    let mut stream = TcpStream::connect(&collector.url["http://".len()..]).unwrap();
    write!(stream, "GET / HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
    let mut page = String::new();
    stream.read_to_string(&mut page).unwrap();
    page
}

#[test]
fn the_commands_of_an_empty_collector_make_a_record_and_send_it() {
    let collector = Collector::start();
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("bench.toml"), "filter = 'memory/copy'").unwrap();
    for line in commands(&dom(&collector.url)).lines() {
        bench(&folder, &Vec::from_iter(line.strip_prefix("bench ").unwrap().split(' ')), 0);
    }
    assert_eq!(collector.aggregates()["records"], 1);
}

#[test]
fn a_command_has_no_address_that_may_be_wrong_or_that_a_shell_would_act_on() {
    let collector = Collector::start();
    for headers in ["Host: a;$(true)", "Host: 127.0.0.1:8080\r\nX-Forwarded-For: 192.0.2.1"] {
        let page = page_with_headers(&collector, headers);
        assert!(commands(&page).ends_with("--to URL") && page.contains("Replace"), "{page}");
    }
    assert!("https://example.org/a b".parse::<PublicUrl>().is_err());
    assert_eq!("http://[::1]:80".parse::<PublicUrl>().unwrap().to_string(), "\"http://[::1]:80\"");

    let public_url = "https://example.org/gpu/".parse().ok();
    let proxied = Collector::with(Settings { public_url, ..Settings::default() });
    assert!(commands(&proxied.get("/").body).ends_with("--to https://example.org/gpu/"));
}
