# Writes each simulated table as R stores it, and its twin as write.csv writes it. Run it in this folder.
set.seed(1)
n <- 12
d <- data.frame(score = round(rnorm(n), 3), label = rep(c("target", "nontarget"), n / 2))
twins <- function(name, object, table = object, ...) {
  saveRDS(object, paste0(name, ".rds"), ...)
  has_names <- is.character(attr(as.data.frame(table), "row.names"))
  write.csv(table, paste0(name, ".csv"), row.names = has_names, fileEncoding = "UTF-8")
}
with_column <- function(column) {
  d$extra <- column
  d
}

types <- transform(d,
  day = as.Date("2021-03-27") + c(NA, 2:n),
  time = as.POSIXct("2021-03-27 23:30:05", tz = "Europe/Amsterdam") + 3600 * seq_len(n),
  wait = as.difftime(seq_len(n) / 2, units = "mins"),
  down = n:1, halves = seq(0.5, by = 1, length.out = n), id = as.character(seq_len(n)),
  count = c(NA, 2:n), flag = c(NA, score[-1] > 0), sorted = sort(score),
  site = addNA(factor(c(NA, rep("b", 5), rep("a", 6)), levels = c("b", "a"))),
  town = iconv(rep(c("Z\u00fcrich", NA), n / 2), "UTF-8", "latin1"),
  kept = I(letters[seq_len(n)])
)
twins("types", types)
twins("ascii", types, ascii = TRUE, compress = FALSE)
twins("version-2", types, version = 2, compress = "xz")
twins("row-names", `rownames<-`(d, paste0("case-", seq_len(n))))
twins("one-case", data.frame(score = 1.5, row.names = "A-1"))
twins("subset", d[d$score > 0, ])
twins("scaled", with_column(round(scale(d$score), 3)))
twins("wide-column", with_column(cbind(a = 1:n, b = n:1)))
twins("nested", with_column(data.frame(a = 1:n, b = n:1)))
twins("matrix", matrix(1:6 / 4, 3, dimnames = list(c("x", "y", "z"), c("cat", "dog"))))
twins("one-row", matrix(1:3 / 4, 1, dimnames = list(NULL, c("Na", "Mg", "Al"))))
twins("split", split(d, rep(1:2, each = n / 2)), cbind(d, part = rep(1:2, each = n / 2)))
twins("unnamed-list", list(d[1:6, ], d[7:12, ]), cbind(d, part = rep(1:2, each = n / 2)))
ids <- paste0("t", seq_len(n))
twins("named-vectors", lapply(d, setNames, ids), `rownames<-`(d, ids))
coded <- structure(rep(c(0, 1), n / 2), labels = c(target = 0, nontarget = 1), class = "haven_labelled")
twins("labelled", with_column(coded), with_column(d$label))

# These have no twin.
helper <- function(x) x + 1
space <- new.env()
fit <- score ~ label
save(d, helper, space, fit, n, file = "workspace.rda")
saveRDS(list(a = d, a = d), "refused-two-parts.rds")
saveRDS(cbind(d, d["score"]), "refused-two-columns.rds")
saveRDS(with_column(structure(2020 + 1:n / 12, class = "yearmon")), "refused-class.rds")
saveRDS(dist(1:5), "refused-dist.rds")
saveRDS(array(1:24, 2:4), "refused-cube.rds")
saveRDS(list(d, as.raw(1:3)), "refused-raw.rds")
saveRDS(d[0, ], "refused-empty.rds")
saveRDS(list(score = setNames(d$score, ids), label = setNames(d$label, rev(ids))), "refused-order.rds")
saveRDS(replicate(60, 1:3e6, simplify = FALSE), "large-sequences.rds")
saveRDS(as.character(1:3e6), "large-deferred.rds")
saveRDS(rep("a", 2e6), "large-text.rds", compress = "xz")
saveRDS(factor(rep(strrep("a", 1e5), 1e5)), "large-level.rds", compress = "xz")
