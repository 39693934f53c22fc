/* The letters that have reached a rank's host, until they are due. */
#pragma once

#include "backends/tcp/mail.h"

typedef struct {
    uint64_t due_ps;
    uint64_t arrival; /* orders those that are due together */
    bool is_lost;
    uint64_t flipped_bit; /* as in a diary */
    tutti_tcp_mail *mail;
} tutti_delivery;

void tutti_delivery_clear(tutti_delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_delivery, tutti_delivery_clear)

typedef struct {
    GSequence *deliveries;
    uint64_t arrivals, bytes;
} tutti_tray;

tutti_tray tutti_tray_start(void);
void tutti_tray_clear(tutti_tray *tray);

/* Takes over the mail. */
void tutti_tray_add(tutti_tray *tray, tutti_delivery delivery);

/* UINT64_MAX if it is empty. */
uint64_t tutti_tray_due_ps(const tutti_tray *tray);

/* The one that is due first. */
tutti_delivery tutti_tray_take(tutti_tray *tray);
