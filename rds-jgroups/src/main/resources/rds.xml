<!-- A stack on rds4j: new JChannel("rds.xml"). Set -Djgroups.bind_addr and -Djgroups.tcpping.initial_hosts. -->
<config xmlns="urn:org:jgroups">
    <!-- JGroups' diagnostics would listen on a multicast address, and ask no one for a password. -->
    <io.rds4j.jgroups.RDS bind_addr="${jgroups.bind_addr:site_local,loopback}"
                          bind_port="${jgroups.bind_port:7800}"
                          diag.enabled="${jgroups.diag.enabled:false}"/>
    <TCPPING async_discovery="true"
             initial_hosts="${jgroups.tcpping.initial_hosts:localhost[7800]}"
             port_range="${jgroups.tcp.port_range:2}"/>
    <MERGE3 min_interval="10s" max_interval="30s"/>
    <!-- RDS finds members that are gone. This finds one whose socket still answers and whose stack does not. -->
    <FD_ALL3 timeout="40s" interval="5s"/>
    <VERIFY_SUSPECT2 timeout="1s"/>
    <BARRIER/>
    <pbcast.NAKACK2 use_mcast_xmit="false"/>
    <UNICAST3/>
    <pbcast.STABLE desired_avg_gossip="50s" max_bytes="4M"/>
    <pbcast.GMS join_timeout="${jgroups.join_timeout:2s}"/>
    <MFC max_credits="2M" min_threshold="0.4"/>
    <UFC max_credits="2M" min_threshold="0.4"/>
    <FRAG2 frag_size="60K"/>
    <pbcast.STATE_TRANSFER/>
</config>
