sources += files('cache.c', 'list.c', 'outline.c', 'reply.c')
