planted_sources += files(
)
