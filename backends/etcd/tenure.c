#include "backends/etcd/tenure.h"

#include "backends/etcd/client.h"

void tutti_tenure_start(tutti_tenure *tenure, uint64_t name, uint64_t term)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    tenure->name = name;
    tenure->leases = (tutti_etcd_leases){name, term};
}

tutti_etcd_leases tutti_tenure_get(tutti_tenure *tenure, uint64_t name)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    return name == tenure->name ? tenure->leases : (tutti_etcd_leases){name, UINT64_MAX};
}

void tutti_tenure_set(tutti_tenure *tenure, uint64_t name, tutti_etcd_leases leases)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    if (name == tenure->name)
        tenure->leases = leases;
}

uint64_t tutti_tenure_begin_filling(tutti_tenure *tenure)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    tenure->filling = tenure->leases.current;
    return tenure->filling;
}

void tutti_tenure_end_filling(tutti_tenure *tenure)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    tenure->filling = 0;
}

bool tutti_tenure_is_filling(tutti_tenure *tenure, uint64_t lease)
{
    TUTTI_LOCK_SCOPE(&tenure->lock);
    return tenure->filling == lease;
}
