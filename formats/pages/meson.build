sources += files('cache.c', 'list.c', 'reply.c')
